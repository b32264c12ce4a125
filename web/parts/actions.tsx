import { useState } from "preact/hooks";
import { useAction, useGateway } from "../gateway.js";
import { Fault } from "./layout.js";

export interface Action {
  label: string;
  /** A question that must be answered with yes first. */
  confirmation?: string;
  /** Nothing more can be done afterwards, as the subject is gone. */
  isFinal?: boolean;
  /** Its button stays while it cannot be used, so that the keyboard's place is kept and no other slides under the pointer. */
  isOff?: boolean;
  /** Resolves with a sentence that says what it did, if it has one. */
  run(): Promise<string | undefined>;
}

interface Props {
  actions: readonly Action[];
  onStart?(): void;
  onDone?(): void;
}

/** What an admin can do to one subject. One gesture runs one action, and the result is said beside the buttons. */
export function Actions({ actions, onStart, onDone }: Props) {
  const { may } = useGateway();
  const { isRunning, error, run } = useAction();
  const [last, setLast] = useState<{ said?: string; isFinal?: boolean }>({});
  if (!may("operator.admin") || actions.length === 0) return null;

  const isOff = (action: Action) => isRunning || last.isFinal || action.isOff;
  function press(action: Action, clickCount: number): void {
    if (clickCount > 1 || isOff(action) || (action.confirmation && !confirm(action.confirmation))) return;
    onStart?.();
    setLast({});
    void run(async () => {
      setLast({ said: await action.run(), isFinal: action.isFinal });
      onDone?.();
    });
  }

  return (
    <>
      <div class="buttons">
        {actions.map((action, i) => (
          <button
            key={i}
            type="button"
            aria-disabled={isOff(action)}
            onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
            onClick={(event) => press(action, event.detail)}
          >
            {action.label}
          </button>
        ))}
      </div>
      <p class="said" role="status">
        {last.said}
      </p>
      <Fault error={error} />
    </>
  );
}
