/** Up to this length a loop encodes text faster than a call into Node does. */
const SHORT_TEXT = 64;
/** Strings from a driver come in so many inner forms that V8 would look the method up anew for each character. */
const { charCodeAt } = String.prototype;

/** The characters that a format cannot take as they are: some of ASCII, and always surrogates, FFFE and FFFF. */
export class SpecialCharacters {
  readonly pattern: RegExp;
  readonly ascii: Uint8Array;

  /** @param asciiClass The inside of a regular expression's character class. */
  constructor(asciiClass: string) {
    this.pattern = new RegExp(`[${asciiClass}\\uD800-\\uDFFF\\uFFFE\\uFFFF]`);
    this.ascii = Uint8Array.from({ length: 0x80 }, (_, code) => Number(this.pattern.test(String.fromCharCode(code))));
  }
}

/** ASCII that is written again and again, packed to be copied eight bytes at a time. No ASCII spells a NaN. */
export class Snippet {
  readonly length: number;
  readonly words: readonly number[];

  constructor(ascii: string) {
    this.length = ascii.length;
    const padded = Buffer.alloc(Math.ceil(this.length / 8) * 8);
    padded.write(ascii, "ascii");
    this.words = Array.from({ length: padded.length / 8 }, (_, index) => padded.readDoubleLE(index * 8));
  }
}

/** A growing buffer of UTF-8. Writing straight into it saves joining strings, flattening them and encoding them. */
export class ByteBuffer {
  length = 0;
  private capacity = 1 << 16;
  private bytes = Buffer.allocUnsafeSlow(this.capacity);
  private view = new DataView(this.bytes.buffer);

  /** What has been written. It shares the buffer's memory, so the next writes change it. */
  contents(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  at(offset: number): number | undefined {
    return this.bytes[offset];
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  snippet({ words, length }: Snippet): void {
    this.reserve(length + 7);
    const { view, length: start } = this;
    for (let index = 0; index < words.length; index++) view.setFloat64(start + index * 8, words[index] as number, true);
    this.length = start + length;
  }

  /** Writes again up to eight bytes that were written at `offset`. */
  repeat(offset: number, count: number): void {
    this.reserve(8);
    const { view, length: start } = this;
    view.setInt32(start, view.getInt32(offset, true), true);
    view.setInt32(start + 4, view.getInt32(offset + 4, true), true);
    this.length = start + count;
  }

  /** Writes a whole number under 2^31 as exactly `count` digits. */
  padded(value: number, count: number): void {
    this.reserve(count);
    const { bytes, length: start } = this;
    for (let at = start + count - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0) {
      bytes[at] = 0x30 + (rest % 10);
    }
    this.length = start + count;
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  /** Writes text that is known to be ASCII, such as digits. */
  ascii(text: string): void {
    const count = text.length;
    this.reserve(count);
    const { bytes, length: start } = this;
    for (let index = 0; index < count; index++) bytes[start + index] = charCodeAt.call(text, index);
    this.length = start + count;
  }

  /** Checks and encodes in one pass. If the text has a special character, it writes nothing and returns false. */
  plainText(text: string, special: SpecialCharacters): boolean {
    const count = text.length;
    if (count > SHORT_TEXT) {
      if (special.pattern.test(text)) return false;
      this.text(text);
      return true;
    }
    this.reserve(count * 3);
    const { bytes } = this;
    const { ascii } = special;
    let at = this.length;
    for (let index = 0; index < count; index++) {
      const code = charCodeAt.call(text, index);
      if (code < 0x80) {
        if (ascii[code] === 1) return false;
        bytes[at++] = code;
        continue;
      }
      if (code < 0x800) bytes[at++] = 0xc0 | (code >> 6);
      else if (code >= 0xd800 && (code < 0xe000 || code >= 0xfffe)) return false;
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
    if (this.length + more > this.capacity) this.grow(more);
  }

  private grow(more: number): void {
    this.capacity = Math.max(this.capacity * 2, this.length + more);
    const larger = Buffer.allocUnsafeSlow(this.capacity);
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}
