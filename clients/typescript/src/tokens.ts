/** Signs the tokens with which a browser reads its user's rows. */

import { createHmac } from "node:crypto";

export interface ViewerOptions {
  userId?: string | number | undefined;
  /** The token also reads every row of these projects, whoever owns it. */
  projects?: readonly string[] | undefined;
  /** Lets the token edit and delete the user's own rows. */
  edit?: boolean | undefined;
  /** An hour by default. */
  ttlSeconds?: number | undefined;
}

/** Signs a viewer token with the service's `auth.jwt_secret`. */
export function viewerToken(secret: string, options: ViewerOptions): string {
  const { userId, projects, edit, ttlSeconds = 3600 } = options;
  if (!secret) throw new TypeError("a viewer token needs the service's auth.jwt_secret");
  if ((userId ?? "") === "" && !projects?.length) throw new TypeError("a viewer token needs a userId or a project");

  const exp = Math.floor(Date.now() / 1000 + ttlSeconds);
  const claims = { aud: "turnline", exp, sub: userId?.toString(), projects, edit };
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

function encode(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}
