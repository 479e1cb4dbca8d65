export function settings() {
  return null;
}
