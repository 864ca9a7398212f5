// Stream keeps one connection to the page's server, and makes it again when it breaks or falls silent.

const silence = 7000; // the server speaks every two seconds
const retry = 1000;

export class Stream {
  #source;
  #timer;
  #query;

  // lost is given "silent", or "refused" by a server that does not know this browser.
  constructor(received, lost) {
    this.received = received;
    this.lost = lost;
    // A browser allows a server six connections, so a tab that is not shown gives up its own.
    document.addEventListener("visibilitychange", () => this.#open());
  }

  // follow tells whether the query is a new one.
  follow(query) {
    if (query === this.#query) return false;
    this.#query = query;
    this.#open();
    return true;
  }

  #open() {
    this.#source?.close();
    clearTimeout(this.#timer);
    if (document.hidden) return;
    const source = new EventSource(`events?${this.#query}`);
    source.onmessage = (event) => {
      this.#awaitWord();
      this.received(JSON.parse(event.data));
    };
    source.onerror = () => this.#broken(source.readyState === EventSource.CLOSED ? "refused" : "silent");
    this.#source = source;
    this.#awaitWord();
  }

  #awaitWord() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#broken("silent"), silence);
  }

  #broken(how) {
    this.#source.close();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#open(), retry);
    this.lost(how);
  }
}
