// Runs the built command line as an ordinary user, as no file is closed to root.
const NOBODY = 65534;

if (process.getuid() === 0) {
  process.setgroups([]);
  process.setgid(NOBODY);
  process.setuid(NOBODY);
}
await import("../../dist/src/cli/main.js");
