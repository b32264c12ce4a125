import { constants } from "node:os";

// A seccomp filter, in classic BPF, for the system calls that reach past namespaces or past the limits.

const { EPERM, ENOSYS, EOPNOTSUPP, EAFNOSUPPORT } = constants.errno;
const [AF_INET, AF_INET6, AF_NETLINK] = [2, 10, 16];
const [SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 5, 0xf];

const AUDIT_ARCHES = { x64: 0xc000003e, arm64: 0xc00000b7 };
type Arch = keyof typeof AUDIT_ARCHES;

/** A call's number on each processor, and the error that it gets. */
type Rule = Partial<Record<Arch, number>> & {
  errno: number;
  unless?: { argument: number; mask?: number; isOneOf: number[] };
};

const RULES: Record<string, Rule> = {
  // A Unix socket in the space, or a vsock, leads to the host whatever the network namespace.
  socket: {
    x64: 41,
    arm64: 198,
    errno: EAFNOSUPPORT,
    unless: { argument: 0, isOneOf: [AF_INET, AF_INET6, AF_NETLINK] },
  },
  socketpair: {
    x64: 53,
    arm64: 199,
    errno: EPERM,
    unless: { argument: 1, mask: SOCK_TYPE_MASK, isOneOf: [SOCK_STREAM, SOCK_SEQPACKET] },
  },
  // A ring makes calls that no filter sees.
  io_uring_setup: { x64: 425, arm64: 425, errno: ENOSYS },
  // A hard link would give a protected file a second name, under which it is not.
  link: { x64: 86, errno: EPERM },
  linkat: { x64: 265, arm64: 37, errno: EPERM },
  // The kernel's key rings are inherited from Natter.
  add_key: { x64: 248, arm64: 217, errno: ENOSYS },
  request_key: { x64: 249, arm64: 218, errno: ENOSYS },
  keyctl: { x64: 250, arm64: 219, errno: ENOSYS },
  // The sandbox's first process must stay tied to Natter's life.
  ptrace: { x64: 101, arm64: 117, errno: EPERM },
  process_vm_writev: { x64: 311, arm64: 271, errno: EPERM },
  // These take disk faster than it is measured, or memory that belongs to no process.
  fallocate: { x64: 285, arm64: 47, errno: EOPNOTSUPP },
  memfd_create: { x64: 319, arm64: 279, errno: ENOSYS },
  memfd_secret: { x64: 447, arm64: 447, errno: ENOSYS },
  shmget: { x64: 29, arm64: 194, errno: ENOSYS },
  semget: { x64: 64, arm64: 190, errno: ENOSYS },
  msgget: { x64: 68, arm64: 186, errno: ENOSYS },
  // These are common ways into the kernel, and of no use for work on files.
  bpf: { x64: 321, arm64: 280, errno: ENOSYS },
  perf_event_open: { x64: 298, arm64: 241, errno: ENOSYS },
  userfaultfd: { x64: 323, arm64: 282, errno: ENOSYS },
};

const SYMLINK_RULES: Record<string, Rule> = {
  symlink: { x64: 88, errno: EPERM },
  symlinkat: { x64: 266, arm64: 36, errno: EPERM },
};

/** A jump skips as many instructions as it says. */
type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
// Offsets in the kernel's `seccomp_data`.
const [NUMBER_AT, ARCH_AT, ARGUMENTS_AT] = [0, 4, 16];
const FIRST_X32_CALL = 0x40000000;

const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const fail = (errno: number): Instruction => [RETURN, 0, 0, 0x00050000 + errno];

const isKnown = (arch: string): arch is Arch => arch in AUDIT_ARCHES;

export function seccompFilter({ allowsSymlinks }: { allowsSymlinks: boolean }): Buffer {
  const { arch } = process;
  if (!isKnown(arch)) throw new Error(`it needs an x64 or arm64 processor, and this is ${arch}`);

  const program: Instruction[] = [
    // The calls of a 32-bit program have other numbers, so all of them fail.
    [LOAD, 0, 0, ARCH_AT],
    [IF_EQUAL, 1, 0, AUDIT_ARCHES[arch]],
    fail(ENOSYS),
    [LOAD, 0, 0, NUMBER_AT],
    [IF_AT_LEAST, 0, 1, FIRST_X32_CALL],
    fail(ENOSYS),
  ];
  for (const rule of Object.values(allowsSymlinks ? RULES : { ...RULES, ...SYMLINK_RULES })) {
    const [number, verdict] = [rule[arch], verdictOf(rule)];
    if (number !== undefined) program.push([IF_EQUAL, 0, verdict.length, number], ...verdict);
  }
  return Buffer.concat([...program, ALLOW].map(encode));
}

function verdictOf({ errno, unless }: Rule): Instruction[] {
  if (!unless) return [fail(errno)];
  const { argument, mask = 0xffffffff, isOneOf } = unless;
  return [
    [LOAD, 0, 0, ARGUMENTS_AT + 8 * argument],
    [AND, 0, 0, mask],
    ...isOneOf.map((value, i): Instruction => [IF_EQUAL, isOneOf.length - i, 0, value]),
    fail(errno),
    ALLOW,
  ];
}

function encode([code, skipIfTrue, skipIfFalse, operand]: Instruction): Buffer {
  const bytes = Buffer.from([code, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0]);
  bytes.writeUInt32LE(operand, 4);
  return bytes;
}
