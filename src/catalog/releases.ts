import { InputError } from "../kernel/errors.js";
import modelled from "../../models/sglang/releases.json" with { type: "json" };

/** The releases whose behaviour is modelled, oldest first. */
export const RELEASES: readonly string[] = modelled;
export const NEWEST_RELEASE = RELEASES[RELEASES.length - 1];
export const REFERENCE = "reference";

export interface Release {
  /** The version asked for, or "reference". Defects follow their own ranges against it. */
  name: string;
  /** The modelled release that supplies every other behaviour. */
  modelled: string;
}

const VERSION = /^(\d+)\.(\d+)\.(\d+)(?:\.?rc(\d+)|\.post(\d+))?(?:\.dev\d*)?(?:\+[\w.]+)?$/;
/** Builds with no number of their own, which are newer than any release. */
const UNRELEASED = /^(?:nightly|dev|main|latest)(?:-[\w.-]+)?$/;
const AFTER_EVERY_RELEASE = 1e15;

/** A number that orders versions: 0.5.2rc1 < 0.5.2 < 0.5.2.post1 < 0.5.10. */
export function versionOrder(version: string): number {
  if (UNRELEASED.test(version)) return AFTER_EVERY_RELEASE;
  const match = VERSION.exec(version);
  if (!match) {
    throw new InputError(
      `"${version}" is not an SGLang version. Give one such as ${NEWEST_RELEASE}, or "${REFERENCE}".`,
    );
  }
  const [, major, minor, patch, rc, post] = match;
  const stage = rc === undefined ? 500 + Number(post ?? 0) : Number(rc);
  return ((Number(major) * 1000 + Number(minor)) * 1000 + Number(patch)) * 1000 + stage;
}

const ORDERS = RELEASES.map(versionOrder);

export function findRelease(version: string = NEWEST_RELEASE): Release {
  const name = version.trim().toLowerCase().replace(/^v/, "");
  if (name === REFERENCE) return { name, modelled: NEWEST_RELEASE };
  if (RELEASES.includes(name)) return { name, modelled: name };
  const order = versionOrder(name);
  const distances = ORDERS.map((other) => Math.abs(other - order));
  return { name, modelled: RELEASES[distances.indexOf(Math.min(...distances))] };
}

/** Whether a build is newer than anything that has been read, so that its defects are not known. */
export function isBeyondCatalogue(name: string): boolean {
  return name !== REFERENCE && versionOrder(name) > versionOrder(NEWEST_RELEASE);
}
