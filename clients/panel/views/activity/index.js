export function activity() {
  return null;
}
