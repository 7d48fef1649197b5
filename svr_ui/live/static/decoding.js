// The server's messages: JSON, a zero byte, and then the numbers of its arrays.
export function toBytes(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function onFirstUse(owner, key, make) {
  let made;
  Object.defineProperty(owner, key, { get: () => (made ??= make()), set(value) { made = value; } });
}

/** Arrays become typed arrays, and a matrix a list of its rows. A walk is quicker than JSON.parse's reviver. */
function revived(value, numbers) {
  if (value.numbersFrom === undefined) {
    for (const key in value) {
      const part = value[key];
      if (key === "customdata") onFirstUse(value, key, () => revived(part, numbers)); // only a hover reads it
      else if (part && typeof part === "object") value[key] = revived(part, numbers);
    }
    return value;
  }
  const { numbersFrom: first, shape: [rows, width] } = value;
  if (width === undefined) return numbers.slice(first, first + rows);
  return Array.from({ length: rows }, (_, row) => numbers.subarray(first + row * width, first + (row + 1) * width));
}

export function parse(buffer) {
  const bytes = new Uint8Array(buffer);
  const end = bytes.indexOf(0);
  return revived(JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), new Float64Array(buffer, end + 1));
}
