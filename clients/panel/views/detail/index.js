export function detail() {
  return null;
}
