/** Up to this length a loop encodes text faster than a call into Node does. */
const SHORT_TEXT = 64;

/** Bytes that are written again and again, packed so that they are copied four at a time. */
export class Snippet {
  readonly length: number;
  readonly words: Int32Array;

  constructor(text: string) {
    this.length = Buffer.byteLength(text);
    const padded = Buffer.alloc(Math.ceil(this.length / 4) * 4);
    padded.write(text);
    this.words = Int32Array.from({ length: padded.length / 4 }, (_, index) => padded.readInt32LE(index * 4));
  }
}

/** A growing buffer of UTF-8. Writing into it takes about half the time of joining strings and encoding them. */
export class ByteBuffer {
  length = 0;
  private bytes = Buffer.allocUnsafeSlow(1 << 16);
  private view = new DataView(this.bytes.buffer);

  /** What has been written. It shares the buffer's memory, so the next writes change it. */
  contents(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  snippet({ words, length }: Snippet): void {
    this.reserve(length + 3);
    const { view, length: start } = this;
    for (let index = 0; index < words.length; index++) view.setInt32(start + index * 4, words[index] as number, true);
    this.length = start + length;
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    if (text.length > SHORT_TEXT || !this.shortText(text)) this.length += this.bytes.write(text, this.length);
  }

  /** Gives up on surrogate pairs, which are rare. */
  private shortText(text: string): boolean {
    const { bytes } = this;
    let at = this.length;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < 0x80) {
        bytes[at++] = code;
        continue;
      }
      if (code < 0x800) bytes[at++] = 0xc0 | (code >> 6);
      else if ((code & 0xf800) === 0xd800) return false;
      else {
        bytes[at++] = 0xe0 | (code >> 12);
        bytes[at++] = 0x80 | ((code >> 6) & 0x3f);
      }
      bytes[at++] = 0x80 | (code & 0x3f);
    }
    this.length = at;
    return true;
  }

  private reserve(more: number): void {
    if (this.length + more > this.bytes.length) this.grow(more);
  }

  private grow(more: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(this.bytes.length * 2, this.length + more));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}
