/** @type {(message: string) => unknown} */
let report = (message) => console.warn(message);

/** @param {typeof report} other */
export function warnThrough(other) {
  report = other;
}

/** @param {string} message */
export function warn(message) {
  report(`memoryd: ${message}`);
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A throw in a hook fails the turn and an unhandled rejection ends dsh, so all work goes through here.
 * @template T
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
export async function safely(work) {
  try {
    return await work();
  } catch (error) {
    warn(reason(error));
    return undefined;
  }
}
