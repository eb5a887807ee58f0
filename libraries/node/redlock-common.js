// What the adapters of redlock 4 and 5 share.

/**
 * redlock has no time limit, only a number of retries, 200 ms apart on average. So
 * this divides the wait by that, as its users do.
 * @param {number} waitMs
 */
export const retryCount = (waitMs) => (waitMs === Infinity ? -1 : Math.ceil(waitMs / 200));

/**
 * redlock rejects with the same error whether the nodes said no or could not be reached.
 * Only its events tell the two apart.
 */
export class NodeFailures {
  /** @type {unknown} */
  #last;

  /** @param {unknown} error What a node failed with. */
  add = (error) => {
    this.#last = error;
  };

  /**
   * Gives a call's result, or nothing if the nodes said no. If a node failed, so does this.
   * @template T
   * @param {PromiseLike<T>} call
   * @param {new (...args: never[]) => Error} noQuorum The class of the library's error.
   */
  async unlessRefused(call, noQuorum) {
    this.#last = undefined;
    try {
      return await call;
    } catch (error) {
      if (error instanceof noQuorum && !this.#last) {
        return undefined;
      }
      throw this.#last ?? error;
    }
  }
}
