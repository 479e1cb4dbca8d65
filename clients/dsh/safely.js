/** @param {string} message */
export function warn(message) {
  console.warn(`memoryd: ${message}`);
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
