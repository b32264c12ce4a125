import { useAction } from "../gateway.js";
import { Fault } from "./layout.js";

interface Props {
  label: string;
  disabled?: boolean;
  action(): Promise<unknown>;
}

/** It takes no second press while the first is under way, and shows a refusal beside itself. */
export function ActionButton({ label, disabled, action }: Props) {
  const { isRunning, error, run } = useAction();
  return (
    <>
      <button type="button" disabled={disabled} aria-disabled={isRunning} onClick={() => isRunning || run(action)}>
        {label}
      </button>
      <Fault error={error} />
    </>
  );
}
