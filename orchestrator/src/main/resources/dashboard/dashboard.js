import * as views from './views.js';

const POLL_MILLIS = 1000;
const POLLS_PER_HISTORY = 5;
const KEPT_MILLIS = 3_600_000;
const PAGE = 10;

const $ = id => document.getElementById(id);
const drawn = new Map();
const state = {status: null, operations: [], limit: PAGE, samples: null, skew: 0, polls: 0, heardAt: null};
let timer;
let agreed = null;
let switching = false;

// The token goes in a header, never in a cookie, so no other site's request can carry it.
async function api(path, body) {
  const headers = {Authorization: `Bearer ${sessionStorage.token}`};
  const response = await fetch(`api/v1/${path}`, body
    ? {method: 'POST', headers: {...headers, 'Content-Type': 'application/json'}, body: JSON.stringify(body)}
    : {headers, signal: AbortSignal.timeout(8000)}).catch(() => {
    throw Object.assign(new Error('the daemon does not answer'), {lost: true});
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
  return answer;
}

// Only what has changed is redrawn, so that a selection or a focus survives.
function draw(id, data, view) {
  const key = JSON.stringify(data);
  if (drawn.get(id) !== key) $(id).replaceChildren(...view(data));
  drawn.set(id, key);
}

function drawLag() {
  if (state.status === null) return;
  $('lag').replaceChildren(...views.lag({
    samples: state.samples, nodes: state.status.nodes, operations: state.operations,
    now: Date.now() + state.skew, span: Number($('span').value), width: $('lag').clientWidth,
  }));
}

function drawAll(status, operation) {
  document.title = `${status.healthy ? '' : '⚠ '}${status.cluster} · Baton`;
  draw('cluster', status.cluster, name => [name]);
  draw('facts', status.wait_count, count => [count === 0 ? 'Writes wait for no replica' : `Writes wait for ${count} replica${count > 1 ? 's' : ''}`]);
  const {healthy, paused, primary, leader, term, failover, problems, notes} = status;
  const nodes = status.nodes.map(({name, address, role, source, acker, receiver, lag_seconds, problems}) => ({name, address, role, source, acker, receiver, lag_seconds, problems}));
  draw('health', {healthy, paused}, views.health);
  draw('readiness', {primary, failover, problems, notes}, views.readiness);
  draw('topology', {primary, leader, term, failover, nodes}, views.topology);
  draw('running', operation, views.running);
  const open = new Map([...$('history').querySelectorAll('details')].map(entry => [Number(entry.dataset.id), entry.open]));
  const newest = state.operations.find(past => past.pause_ms !== null);
  draw('history', state.operations, operations => views.history(operations, past => open.get(past.id) ?? past === newest));
  $('older').hidden = state.operations.length < state.limit;
  drawLag();
}

async function refresh() {
  const status = await api('status');
  const changed = state.status?.term !== status.term || state.status.operation !== status.operation;
  const [{operation}, operations, past] = await Promise.all([
    status.operation === null ? {operation: null} : api('operation'),
    changed || state.polls++ % POLLS_PER_HISTORY === 0 ? api(`history?limit=${state.limit}`) : state.operations,
    state.samples === null || Date.now() - state.heardAt > 15_000 ? api('lag') : null,
  ]);
  if (past) Object.assign(state, {samples: past.samples, skew: past.now - Date.now()});
  const at = Date.now() + state.skew;
  const lags = status.nodes.filter(node => node.lag_seconds !== null).map(node => [node.name, node.lag_seconds]);
  const samples = [...state.samples.filter(sample => sample.at > at - KEPT_MILLIS), {at, lag_seconds: Object.fromEntries(lags)}];
  Object.assign(state, {status, operations, samples, heardAt: Date.now()});
  if (!sessionStorage.token) return;
  show('page');
  drawAll(status, operation);
}

// Old data must never pass for current.
function markStale(error) {
  $('stale').hidden = !error;
  $('health').hidden = $('switch').disabled = Boolean(error);
  if (error) {
    const age = state.heardAt === null ? '' : ` What follows is ${views.duration(Date.now() - state.heardAt)} old.`;
    $('stale').textContent = `No current data: ${error.message}.${age}`;
    document.title = '⚠ No current data · Baton';
    show('page');
  }
}

async function poll() {
  if (!sessionStorage.token) return signOut('');
  try {
    if (!document.hidden) markStale(await refresh());
  } catch (error) {
    if (error.status === 401) return signOut(sessionStorage.token ? 'That is not this daemon’s token.' : '');
    markStale(error);
  }
  clearTimeout(timer);
  timer = setTimeout(poll, POLL_MILLIS);
}

function show(id) {
  $('page').hidden = id !== 'page';
  $('sign-in').hidden = id !== 'sign-in';
}

function signOut(why) {
  clearTimeout(timer);
  sessionStorage.removeItem('token');
  $('dialog').close();
  $('sign-in-error').textContent = why;
  show('sign-in');
  $('token').focus();
}

function say(tone, text) {
  Object.assign($('outcome'), {className: tone, textContent: text});
}

async function showPlan() {
  const to = $('target').value;
  agreed = null;
  $('confirm').disabled = true;
  $('plan').replaceChildren();
  say('quiet', 'Checking…');
  const answer = await api('switchover', {dry_run: true, ...(to && {to})}).catch(error => error);
  if (to !== $('target').value || switching) return;
  if (answer instanceof Error) return say('bad', answer.message);
  // What was shown is what runs: that node, in that term.
  agreed = {to: answer.candidate, term: answer.term};
  $('plan').replaceChildren(...answer.plan.map(step => views.element('li', '', step)));
  $('confirm').textContent = `Switch over to ${answer.candidate}`;
  $('confirm').disabled = false;
  say('', '');
}

async function switchOver() {
  switching = $('confirm').disabled = $('target').disabled = true;
  say('quiet', 'Switching over…');
  try {
    const done = await api('switchover', agreed);
    say('good', `${done.summary}. Writes paused for ${views.duration(done.pause_ms)}.`);
  } catch (error) {
    say('bad', error.lost ? 'The connection was lost, and the switchover may still go ahead. See Operations.' : error.message);
  }
  switching = false;
  $('confirm').hidden = true;
  state.polls = 0;
}

$('switch').onclick = () => {
  $('dialog').showModal();
  if (switching) return;
  const replicas = state.status.nodes.filter(node => node.name !== state.status.primary);
  $('target').replaceChildren(new Option('The best replica', ''), ...replicas.map(node => new Option(node.name, node.name)));
  $('target').disabled = $('confirm').hidden = false;
  $('confirm').textContent = 'Switch over';
  showPlan();
};
$('target').onchange = showPlan;
$('confirm').onclick = switchOver;
$('close').onclick = () => $('dialog').close();
$('span').onchange = window.onresize = drawLag;
$('older').onclick = () => Object.assign(state, {limit: state.limit * 5, polls: 0});
$('sign-out').onclick = () => signOut('');
$('sign-in').onsubmit = event => {
  event.preventDefault();
  sessionStorage.token = $('token').value.trim().replace(/[^!-~]/g, '?');
  $('token').value = '';
  poll();
};

// A link may carry the token after '#', which no server or proxy sees.
if (location.hash.startsWith('#token=')) {
  sessionStorage.token = location.hash.slice('#token='.length);
  history.replaceState(null, '', location.pathname);
}
poll();
