import {
  createPrivateKeyJwtAuth,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import type { OAuthSettings } from '../config/definition.ts';
import type { ServerLog } from '../connection.ts';
import type { Grant } from '../grants.ts';

export interface Browser {
  redirectUrl: string;
  state?: string;
  open(url: URL): void | Promise<void>;
}

/** Berth as an OAuth client, for one exchange. It changes `grant` in place, and stores nothing. */
export function oauthClient(
  settings: OAuthSettings,
  grant: Grant,
  browser: Browser,
  log: ServerLog,
): OAuthClientProvider {
  const { clientId, clientSecret, clientMetadataUrl, privateKey, algorithm = 'RS256', scopes } = settings;
  const isMachine = settings.grantType === 'client_credentials';
  // Configured credentials stay with the issuer that first took them, whichever the server names later.
  const issuer = grant.tokens?.issuer;
  let verifier = '';
  let discovery: OAuthDiscoveryState | undefined;

  return {
    sdkLogger: { warn: (message) => log('debug', String(message)) },
    redirectUrl: isMachine ? undefined : browser.redirectUrl,
    clientMetadataUrl,
    clientMetadata: {
      client_name: 'Berth',
      redirect_uris: [browser.redirectUrl],
      grant_types: isMachine ? ['client_credentials'] : ['authorization_code', 'refresh_token'],
      scope: scopes,
    },
    ...(clientId
      ? { clientInformation: () => ({ client_id: clientId, client_secret: clientSecret, issuer }) }
      : {
          clientInformation: () => grant.client,
          saveClientInformation: (client) => void (grant.client = client),
        }),
    ...(isMachine && {
      prepareTokenRequest: (scope) =>
        new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
    }),
    ...(clientId &&
      privateKey && {
        addClientAuthentication: createPrivateKeyJwtAuth({
          issuer: clientId,
          subject: clientId,
          privateKey,
          alg: algorithm,
        }),
      }),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => void (grant.tokens = tokens),
    invalidateCredentials: () => void (grant.tokens = undefined),
    state: () => browser.state ?? '',
    redirectToAuthorization: (url) => browser.open(url),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
    discoveryState: () => discovery,
    saveDiscoveryState: (value) => void (discovery = value),
  };
}
