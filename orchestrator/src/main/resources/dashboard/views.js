// Turns the API's JSON into elements. Strings only ever become text nodes, never markup.

const CLOSED_PHASES = new Set(['pause', 'fence', 'promote', 'open', 'abort']);
const OUTCOME_TONES = {done: 'good', refused: 'quiet', aborted: 'warn', failed: 'bad'};
const ROLE_TONES = {primary: 'accent', replica: 'quiet', quarantined: 'bad'};

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children.flat().filter(Boolean));
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children.flat());
  return made;
}

function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

export function duration(millis) {
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 120_000) return `${+(millis / 1000).toFixed(1)} s`;
  return millis < 7_200_000 ? `${+(millis / 60_000).toFixed(1)} min` : `${+(millis / 3_600_000).toFixed(1)} h`;
}

const pill = (tone, text) => element('span', `pill ${tone}`, text);
const list = (className, lines) => element('ul', className, lines.map(line => element('li', '', line)));

export function health(status) {
  return [pill(status.healthy ? 'good' : 'bad', status.healthy ? 'Healthy' : 'Not healthy'),
    ...(status.paused ? [' ', pill('warn', 'Paused')] : [])];
}

export function readiness({primary, failover, problems, notes}) {
  const [tone, verdict] = !failover.ready ? ['bad', 'there would be no failover']
    : failover.lossless ? ['good', `${failover.candidate} would take over, losing nothing`]
    : ['warn', `${failover.candidate} would take over, leaving behind ${failover.left_behind}`];
  return [
    element('div', `banner ${tone}`, element('strong', '', `If ${primary} died now, ${verdict}`), list('', failover.blockers)),
    problems.length > 0 && element('div', 'banner warn', element('b', '', 'Problems'), list('', problems)),
    notes.length > 0 && element('div', 'banner quiet', element('b', '', 'Notes'), list('', notes)),
  ].filter(Boolean);
}

function card(node, status) {
  const facts = [
    node.receiver !== null && (node.lag_seconds === null ? 'lag unknown' : `lag ${duration(node.lag_seconds * 1000)}`),
    node.name === status.primary && `term ${status.term}`,
    node.name === status.failover.candidate && 'next in line',
    node.name === status.leader && 'leader',
  ];
  const made = element('div', `node ${node.role} ${node.problems.length > 0 ? 'troubled' : ''}`,
    element('div', 'title', element('strong', '', node.name), pill(ROLE_TONES[node.role] ?? 'warn', node.role)),
    element('p', 'quiet', node.address),
    element('p', '', facts.filter(Boolean).join(' · ')),
    list('bad', node.problems));
  made.dataset.node = node.name;
  return made;
}

// The primary's tree comes first, then whatever hangs from nothing. A ring ends where it began.
export function topology(status) {
  const left = new Set(status.nodes);
  const branch = (node, tag) => {
    left.delete(node);
    const followers = [...left].filter(other => other.source === node.name).map(other => branch(other, 'li'));
    return element(tag, `branch ${node.acker ? '' : 'loose'}`, card(node, status), followers.length > 0 && element('ul', '', followers));
  };
  const rank = node => node.name === status.primary ? 0 : node.source === null ? 1 : 2;
  return [...status.nodes].sort((one, other) => rank(one) - rank(other)).flatMap(node => left.has(node) ? [branch(node, 'div')] : []);
}

// A line breaks where the lag was unknown, or where nothing was sampled.
function line(samples, name, x, y) {
  let last = null;
  return samples.map(({at, lag_seconds: {[name]: lag}}) => {
    const joined = last !== null && at - last < 15_000;
    last = typeof lag === 'number' ? at : null;
    return last === null ? '' : `${joined ? 'L' : 'M'}${x(at).toFixed(1)} ${y(lag).toFixed(1)}${joined ? '' : 'h0'}`;
  }).join('');
}

export function lag({samples, nodes, operations, now, span, width}) {
  const [left, right, top, bottom] = [52, width - 6, 10, 176];
  const shown = samples.filter(sample => sample.at >= now - span);
  const worst = shown.reduce((most, sample) => Math.max(most, ...Object.values(sample.lag_seconds)), 0);
  const ceiling = [0.2, 1, 2, 4, 10, 20, 60, 240, 1200, 3600].find(step => step >= worst) ?? Math.ceil(worst / 14_400) * 14_400;
  const x = at => right - (right - left) * (now - at) / span;
  const y = seconds => bottom - (bottom - top) * seconds / ceiling;
  const colour = (made, index) => styled(made, {color: `var(--series-${index % 6})`});
  const clock = at => new Date(at).toLocaleTimeString([], {hourCycle: 'h23'});
  return [
    shape('svg', {viewBox: `0 0 ${width} 198`, role: 'img', 'aria-label': `The worst lag in this period is ${duration(worst * 1000)}`},
      [0, 1, 2, 3, 4].map(quarter => ceiling * quarter / 4).flatMap(seconds => [
        shape('line', {class: 'grid', x1: left, x2: right, y1: y(seconds), y2: y(seconds)}),
        shape('text', {x: left - 8, y: y(seconds) + 4, 'text-anchor': 'end'}, seconds === 0 ? '0' : duration(seconds * 1000))]),
      ['end', 'middle', 'start'].map((anchor, half) => [anchor, now - span * half / 2])
        .map(([anchor, at]) => shape('text', {x: x(at), y: 194, 'text-anchor': anchor}, clock(at))),
      operations.filter(past => past.pause_ms !== null).map(past => [past, x(Date.parse(past.started_at))]).filter(([, at]) => at >= left)
        .map(([past, at]) => shape('line', {class: 'event', x1: at, x2: at, y1: top, y2: bottom}, shape('title', {}, past.summary))),
      nodes.map((node, index) => colour(shape('path', {d: line(shown, node.name, x, y)}), index))),
    element('div', 'legend', nodes.map((node, index) => element('span', '', colour(element('i', 'swatch'), index), node.name))),
  ];
}

function timeline({steps, duration_ms: total, left_behind: leftBehind}) {
  const percent = millis => `${100 * millis / Math.max(total, 1)}%`;
  return element('div', 'steps',
    steps.map((step, index) => {
      const length = (steps[index + 1]?.at_ms ?? total) - step.at_ms;
      const bar = styled(element('i', CLOSED_PHASES.has(step.phase) ? 'closed' : ''), {left: percent(step.at_ms), width: percent(length)});
      return element('div', 'step', element('span', 'quiet', step.phase), element('span', 'note', step.note),
        element('span', 'track', bar), element('span', 'time', duration(length)));
    }),
    leftBehind && element('p', 'bad', `Left behind: ${leftBehind}`));
}

function entry(operation, open, when, outcome, summary, figure) {
  const made = element('details', '',
    element('summary', '', element('span', 'quiet', `#${operation.id}`), element('span', 'quiet', when),
      element('b', '', operation.kind), outcome, element('span', '', summary), element('span', '', figure)),
    timeline(operation));
  made.dataset.id = operation.id;
  return Object.assign(made, {open});
}

export function running(operation) {
  return operation === null ? [] : [entry(operation, true, 'now', pill('accent', 'under way'),
    `${operation.from} to ${operation.to ?? 'the best replica'}`, duration(operation.duration_ms))];
}

export function history(operations, isOpen) {
  const when = at => new Date(at).toLocaleString([], {month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23'});
  return operations.length === 0 ? [element('p', 'quiet', 'No operations yet.')] : operations.map((past, index) =>
    entry(past, isOpen(past, index), when(past.started_at), pill(past.left_behind ? 'bad' : OUTCOME_TONES[past.outcome], past.outcome),
      past.summary, past.pause_ms === null ? '' : `paused ${duration(past.pause_ms)}`));
}
