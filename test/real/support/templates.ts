// The tiny model's chat format, which is Qwen's: ChatML, with `<tool_call>` and `<think>`. Each server works out from its
// template what the model can do, and how to parse what it writes.

export const TURN_END = "<|im_end|>";

/** Opens the answer when thinking is switched off. */
export const NO_THOUGHT = "<think>\n\n</think>\n\n";

/** Jinja drops a line break that follows a tag, so each is written as an expression. */
const jinja = (...parts: string[]) => parts.join("").replaceAll("\n", '{{ "\\n" }}');

/** For llama.cpp. */
export const JINJA_TEMPLATE = jinja(
  "{% if tools %}<|im_start|>system\nTools:{% for tool in tools %}\n{{ tool | tojson }}{% endfor %}<|im_end|>\n{% endif %}",
  "{% for message in messages %}",
  "{% if message.role == 'tool' %}<|im_start|>user\n<tool_response>\n{{ message.content }}\n</tool_response>",
  "{% else %}<|im_start|>{{ message.role }}\n",
  "{% if message.reasoning_content %}<think>\n{{ message.reasoning_content }}\n</think>\n\n{% endif %}",
  "{{ message.content or '' }}",
  "{% for call in message.tool_calls or [] %}{% if not loop.first %}\n{% endif %}",
  '<tool_call>\n{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\n</tool_call>',
  "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}",
  "{% if add_generation_prompt %}<|im_start|>assistant\n",
  `{% if enable_thinking is defined and not enable_thinking %}${NO_THOUGHT}{% endif %}{% endif %}`,
);

export const JINJA_TEMPLATE_WITHOUT_TOOLS = jinja(
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}",
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}",
);

/** For Ollama. */
export const GO_TEMPLATE = [
  "{{ if .Tools }}<|im_start|>system\nTools:{{ range .Tools }}\n{{ . }}{{ end }}<|im_end|>\n{{ end }}",
  "{{ range .Messages }}",
  '{{ if eq .Role "tool" }}<|im_start|>user\n<tool_response>\n{{ .Content }}\n</tool_response>',
  "{{ else }}<|im_start|>{{ .Role }}\n{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}",
  "{{ if .ToolCalls }}{{ range .ToolCalls }}",
  '<tool_call>\n{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}\n</tool_call>',
  "{{ end }}{{ end }}{{ end }}<|im_end|>\n{{ end }}",
  `<|im_start|>assistant\n{{ if and .IsThinkSet (not .Think) }}${NO_THOUGHT}{{ end }}`,
].join("");

export const GO_TEMPLATE_WITHOUT_TOOLS =
  "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n";
