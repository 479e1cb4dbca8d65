export function timeline() {
  return null;
}
