const controls = [...document.querySelectorAll("#calculator input, #calculator select")];

// A field's value, NaN if it is missing, and why it is refused if it is.
function read(field, text) {
  const value = text === "" ? NaN : Number(text);
  if (text === "" || field.missing.includes(value)) {
    return { value: NaN, refusal: field.required && `${field.name} is required.` };
  }
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) {
    return { value, refusal: `${field.name} must be a plain number, with a point for decimals.` };
  }
  const inside = field.accepted.some(([low, high]) => low <= value && value <= high);
  const plausible = field.choices.length || (inside && !field.codes.includes(value));
  return { value, refusal: !plausible && `${field.name} was ${field.range} in training: check its units or codes.` };
}

function probability(values) {
  const term = ({ field, level }) => (level === null ? values[field] : Number(values[field] === level));
  const nuisances = model.nuisances.map((one) => term(one) - one.centre);
  let t = model.intercept;
  for (const one of model.terms) {
    const expected = one.slopes.reduce((sum, slope, at) => sum + slope * nuisances[at], one.normal);
    t += one.coefficient * Math.min(Math.max(term(one) - expected, one.low ?? -Infinity), one.high ?? Infinity);
  }
  return 1 / (1 + Math.exp(-t));
}

function update() {
  const entries = model.fields.map((field, at) => ({ ...field, ...read(field, controls[at].value.trim()) }));
  const measured = entries.filter((entry) => !entry.required);
  const blank = measured.filter((entry) => Number.isNaN(entry.value));
  const refusals = entries.map((entry) => entry.refusal).filter(Boolean);
  if (2 * blank.length > measured.length) refusals.push("At least half of the panel's values are needed.");
  const risk = document.getElementById("risk");
  let notes = refusals;
  risk.textContent = "No risk yet";
  delete risk.dataset.probability;
  if (!refusals.length) {
    const p = probability(entries.map((entry) => (Number.isNaN(entry.value) ? entry.fill : entry.value)));
    const percent = p < 0.001 ? "under 0.1" : p > 0.999 ? "over 99.9" : (100 * p).toFixed(1);
    risk.textContent = `Risk of ${model.case}: ${percent}%`;
    risk.dataset.probability = p;
    notes = [
      `At the cut-off, this is called ${p > model.cutoff ? model.case : model.control}.`,
      ...blank.map((entry) => `${entry.name} is missing, so ${entry.filled_with} stands in.`),
    ];
  }
  document.getElementById("notes").textContent = notes.join(" ");
}

document.getElementById("calculator").addEventListener("input", update);
update();
