import { decodeHTMLStrict } from "entities/decode";

const GREEK =
  "alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ phi φ chi χ psi ψ omega ω";
const CAPITALS = "Gamma Γ Delta Δ Theta Θ Lambda Λ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω";
const ARROWS = "to → rightarrow → longrightarrow ⟶ leftarrow ← gets ← leftrightarrow ↔ uparrow ↑ downarrow ↓ mapsto ↦";
const LOGIC =
  "Rightarrow ⇒ implies ⇒ Leftarrow ⇐ Leftrightarrow ⇔ iff ⇔ therefore ∴ forall ∀ exists ∃ neg ¬ in ∈ notin ∉ cup ∪ cap ∩ subset ⊂";
const SIGNS =
  "times × div ÷ cdot · pm ± mp ∓ approx ≈ sim ∼ ne ≠ neq ≠ le ≤ leq ≤ ge ≥ geq ≥ ll ≪ gg ≫ equiv ≡ propto ∝";
const OTHERS = "infty ∞ sum ∑ partial ∂ nabla ∇ circ ∘ degree ° bullet • checkmark ✓ star ⋆ dots … ldots … cdots ⋯";

const SYMBOLS = new Map(
  Array.from([GREEK, CAPITALS, ARROWS, LOGIC, SIGNS, OTHERS].join(" ").matchAll(/(\w+) (\S)/g), ([, name, sign]) => [
    name,
    sign,
  ]),
);

/** A number may follow, as in `$\approx 5$`. */
const COMMAND = String.raw` ?\\([a-z]{1,30})( ?\d[\d.,]{0,20})? ?`;
const LONE_COMMAND = new RegExp(String.raw`^(?:\$${COMMAND}\$|\\\(${COMMAND}\\\)|\$\^\{?\\circ\}?\$)`, "i");

/** HTML took most of its names for symbols from TeX. */
function symbolNamed(name: string): string | undefined {
  const entity = decodeHTMLStrict(`&${name};`);
  return SYMBOLS.get(name) ?? (/^[\p{Sm}\p{So}\p{sc=Greek}]$/u.test(entity) ? entity : undefined);
}

/** Reads a formula that is one symbol, such as `$\rightarrow$`, at the start of a text. Models use those in ordinary prose. */
export function readLoneSymbol(source: string): { raw: string; text: string } | undefined {
  const [raw, ...parts] = LONE_COMMAND.exec(source) ?? [];
  const [name = "degree", number = ""] = parts.filter(Boolean);
  const symbol = raw && symbolNamed(name);
  return raw && symbol ? { raw, text: symbol + number } : undefined;
}
