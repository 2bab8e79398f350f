const controls = [...document.querySelectorAll("#calculator input, #calculator select")];

// A field's value, NaN if it is missing, and why it is refused if it is.
function read(field, text) {
  const value = text === "" ? NaN : Number(text);
  if (text === "" || field.missing.includes(value)) {
    return { value: NaN, refusal: field.required && `${field.title} is required.` };
  }
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) {
    return { value, refusal: `${field.title} must be a plain number, with a point for decimals.` };
  }
  const inside = field.accepted.some(([low, high]) => low <= value && value <= high);
  const plausible = field.choices.length || (inside && !field.codes.includes(value));
  return { value, refusal: !plausible && `${field.title} was ${field.range} in training: check its units or codes.` };
}

function dot(weights, values) {
  return weights.reduce((sum, weight, at) => sum + weight * values[at], 0);
}

// Gauss and Jordan's elimination. A correlation matrix needs no pivoting.
function solve(matrix, right) {
  let rows = matrix.map((row, at) => [...row, right[at]]);
  for (let at = 0; at < rows.length; at++) {
    const pivot = rows[at].map((value) => value / rows[at][at]);
    rows = rows.map((row, other) => (other === at ? pivot : row.map((value, k) => value - row[at] * pivot[k])));
  }
  return rows.map((row) => row[rows.length]);
}

// The twins of the steps in evopanel's _preprocessing package. A gap is NaN until it is filled.
const steps = {
  clipping: ({ low, high }, columns) =>
    columns.map((value, at) => Math.min(Math.max(value, low[at] ?? -Infinity), high[at] ?? Infinity)),
  logs: ({ shifts }, columns) =>
    columns.map((value, at) => (shifts[at] === null ? value : Math.log(value + shifts[at]))),
  correction: ({ centres, levels, slopes }, columns, nuisances) => {
    const centred = nuisances.map((value, at) => value - centres[at]);
    return columns.map((value, at) => value - levels[at] - dot(slopes.map((row) => row[at]), centred));
  },
  regression_fill: ({ means, spreads, correlations }, columns) => {
    const known = [...columns.keys()].filter((at) => !Number.isNaN(columns[at]));
    const withKnown = (at) => known.map((other) => correlations[at][other]);
    const weights = solve(known.map(withKnown), known.map((at) => (columns[at] - means[at]) / spreads[at]));
    return columns.map((value, at) =>
      Number.isNaN(value) ? means[at] + spreads[at] * dot(weights, withKnown(at)) : value,
    );
  },
};

// The twin of CoxModel.log_odds. The horizon is one of the times.
function riskByHorizon(t, terms) {
  const increment = (hazards, at) => hazards[at] - (hazards[at - 1] ?? 0);
  let risk = 0;
  let free = 1;
  for (let at = 0; model.times[at] <= model.horizon; at++) {
    const own = Math.exp(t) * increment(model.hazards, at);
    const either = own + Math.exp(dot(model.competing, terms)) * increment(model.competing_hazards, at);
    const leaving = -free * Math.expm1(-either);
    if (either > 0) risk += (leaving * own) / either;
    free -= leaving;
  }
  return risk;
}

// The twin of ratio_of. Like a typed value, a ratio may be refused.
function ratioOf(ratio, values) {
  const [top, bottom] = ratio.parts.map((name) => values.get(name));
  return { ...ratio, ...read({ ...ratio, missing: [] }, top && bottom ? String(top / bottom) : "") };
}

// The twin of the encodings. A site that the model does not know counts as the average one.
function encode(values) {
  const column = ({ name, level }) =>
    level === null || Number.isNaN(values.get(name)) ? values.get(name) : Number(values.get(name) === level);
  const nuisances = model.nuisances.map(column);
  const firstSite = nuisances.length - model.site_shares.length;
  const isNewSite = model.site_shares.length > 0 && !nuisances.slice(firstSite).includes(1);
  if (isNewSite) nuisances.splice(firstSite, Infinity, ...model.site_shares);
  return { columns: model.columns.map(column), nuisances, isNewSite };
}

function probability({ columns, nuisances }) {
  for (const step of model.steps) columns = steps[step.step](step, columns, nuisances);
  const t = model.intercept + dot(model.slopes, columns) + dot(model.nuisance_slopes, nuisances);
  return model.times ? riskByHorizon(t, [1, ...columns, ...nuisances]) : 1 / (1 + Math.exp(-t));
}

function zoneOf(p) {
  const [low, high] = model.zone_cutoffs;
  return model.zones[p > high ? 2 : p > low ? 1 : 0];
}

function isBeyondTraining({ value, usual }) {
  return Boolean(usual) && (value < usual[0] || value > usual[1]);
}

function valuesOf(entries) {
  return new Map(entries.map((entry) => [entry.name, entry.value]));
}

function update() {
  const typed = model.fields.map((field, at) => ({ ...field, ...read(field, controls[at].value.trim()) }));
  const entries = [...typed, ...model.ratios.map((ratio) => ratioOf(ratio, valuesOf(typed)))];
  const blank = entries.filter((entry) => model.panel.includes(entry.name) && Number.isNaN(entry.value));
  const refusals = entries.map((entry) => entry.refusal).filter(Boolean);
  if (2 * blank.length > model.panel.length) refusals.push("At least half of the panel's values are needed.");
  const risk = document.getElementById("risk");
  let notes = refusals;
  risk.textContent = "No risk yet";
  delete risk.dataset.probability;
  if (!refusals.length) {
    const person = encode(valuesOf(entries));
    const p = probability(person);
    const percent = p < 0.001 ? "under 0.1" : p > 0.999 ? "over 99.9" : (100 * p).toFixed(1);
    risk.textContent = `Risk of ${model.risk_of}: ${percent}%`;
    risk.dataset.probability = p;
    notes = [
      `Zone: ${zoneOf(p)}.`,
      model.times
        ? `The risk is ${p > model.cutoff ? "above" : "below"} the single cut-off.`
        : `At the single cut-off, the test is ${p > model.cutoff ? "positive" : "negative"}.`,
      ...blank.map((entry) => `${entry.title} is missing, so it is estimated from the other values.`),
      ...entries
        .filter(isBeyondTraining)
        .map((entry) => `Caution: ${entry.title} is beyond the ${entry.range} of training.`),
      ...(person.isNewSite ? [model.new_site] : []),
      ...model.cautions,
    ];
  }
  document.getElementById("notes").textContent = notes.join(" ");
}

document.getElementById("calculator").addEventListener("input", update);
update();
