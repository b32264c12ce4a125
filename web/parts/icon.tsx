const PATHS = {
  chat: "M8 5h8a5 5 0 0 1 5 5v2a5 5 0 0 1-5 5h-6l-4 3v-3.5A5 5 0 0 1 3 12v-2a5 5 0 0 1 5-5z",
  sessions: "M9 7h11M9 12h11M9 17h11M4.5 7h.01M4.5 12h.01M4.5 17h.01",
  people: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20a7.5 5.5 0 0 1 15 0",
  usage: "M5 19v-6M12 19V5M19 19V9",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  close: "M7 7l10 10M17 7L7 17",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  file: "M6 3h8l4 4v14H6zM13 3v5h5",
  rename: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  bin: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  again: "M5 12a7 7 0 1 0 2.5-5.4L5 9M5 4v5h5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  up: "M4 11h4v9H4zM8 11l3-7a2 2 0 0 1 3 2l-1 4h5a2 2 0 0 1 2 2l-1 6a2 2 0 0 1-2 2H8",
  down: "M4 13h4V4H4zM8 13l3 7a2 2 0 0 0 3-2l-1-4h5a2 2 0 0 0 2-2l-1-6a2 2 0 0 0-2-2H8",
  done: "M5 13l4 4L19 7",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  look?: "quiet" | "primary" | "plain";
  disabled?: boolean;
  "aria-pressed"?: boolean;
  popovertarget?: string;
  onClick?(): void;
}

export function IconButton({ icon, label, look = "quiet", ...rest }: IconButtonProps) {
  return (
    <button type="button" class={`round ${look}`} aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
