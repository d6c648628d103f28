import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(total([]), 0);
});

test('a small order pays for shipping', () => {
  assert.equal(total([{ price: 1250, quantity: 2 }]), 2999);
});

test('an order of exactly $50 ships free', () => {
  assert.equal(total([{ price: 2500, quantity: 2 }]), 5000);
});
