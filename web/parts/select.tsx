import { useId } from "preact/hooks";
import type { Choice } from "../../src/server/api/client.js";

interface Props {
  label: string;
  value: string;
  options: readonly Choice[];
  disabled?: boolean;
  onChoose(id: string): void;
}

export function Select({ label, options, onChoose, ...rest }: Props) {
  const id = useId();
  return (
    <div class="select">
      <label for={id}>{label}</label>
      <select id={id} {...rest} onChange={(event) => onChoose(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option.id} value={option.id}>
            {option.label}
          </option>
        ))}
      </select>
    </div>
  );
}
