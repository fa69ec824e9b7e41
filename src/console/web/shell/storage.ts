type Area = "localStorage" | "sessionStorage";

/** In a host's frame, a browser that blocks third-party storage throws at any use. The console then forgets. */
export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(`taskport.${key}`);
  } catch {
    return null;
  }
}

export function remember(area: Area, key: string, value: string): void {
  try {
    window[area].setItem(`taskport.${key}`, value);
  } catch {}
}
