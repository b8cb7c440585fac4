// The launcher's end of the socket that bin/start-line.js describes. It only saves time: readiness is still asked for.
import type { Socket } from 'node:net';

export class StartLine {
  readonly #socket: Socket;
  #hasEnded = false;

  constructor(socket: Socket) {
    this.#socket = socket.unref();
    const end = () => {
      this.#hasEnded = true;
      socket.destroy();
    };
    socket.on('data', end).on('error', end).on('end', end);
  }

  /** Lets the process read its credentials. */
  release(): void {
    if (!this.#hasEnded) this.#socket.end();
  }

  /** Waits until the process has started or is gone, but only so long. */
  async wait(milliseconds: number): Promise<void> {
    if (this.#hasEnded) return;
    await new Promise<void>((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#socket.off('close', finish);
        resolve();
      };
      const timer = setTimeout(finish, milliseconds);
      this.#socket.on('close', finish);
    });
  }
}
