export function knowledge() {
  return null;
}

export function chips() {
  return null;
}
