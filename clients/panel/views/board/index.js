export function board() {
  return null;
}
