export type Unsubscribe = () => void;

/** Subscribes a listener to one kind of change. */
export type Subscribe<T = void> = (listener: (value: T) => void) => Unsubscribe;

export class Emitter<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  readonly subscribe: Subscribe<T> = (listener) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  emit(value: T): void {
    for (const listener of this.listeners) listener(value);
  }
}
