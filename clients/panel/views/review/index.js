export function review() {
  return null;
}
