"""Stack decoding, as in Moses: one stack for each number of covered source words, with recombination.

The language model's score across the joins between phrases mostly decides a reply, and plain cube pruning
orders its candidates without it. So each *edge*, a hypothesis with a span to translate next, is scored in
three steps, and only the promising ones reach the next:

1. Estimate it from the span's best translation option, scored with no context.
2. Score all the span's options after the hypothesis's last word, and rank them. This *row* is shared by
   every hypothesis that ends in that word.
3. Score an option after the hypothesis's whole history, continuing from the n-grams that the row matched.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rejoinder.engines.smt.language_model import ABSENT, MAX_ORDER, Trie, backoff, prepend
from rejoinder.engines.smt.phrase_table import PHRASE_WORDS
from rejoinder.runtime.jit import inlined, int32, int64, kernel, uncounted
from rejoinder.storage.vocabulary import START

MAX_SOURCE_WORDS = 62  # coverage is the bits of one integer
OPTION_WORDS = PHRASE_WORDS + 1  # an option that closes the reply ends in END
ROOT = 0
_HISTORY = MAX_ORDER - 1

Record: TypeAlias = Any  # one element of an array of the types below


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


OPTION = _record(words=("i4", OPTION_WORDS), length="i4", last_word_index="i4")
# An option with its score after the left context given so far: what KenLM calls a sentence fragment.
FRAGMENT = _record(
    score="f8",
    option="i4",
    length="i4",
    matched="i4",  # how many words have a known n-gram that reaches back to the first word of context
    nodes=("i4", OPTION_WORDS),  # those n-grams
    state="i4",  # for recombination: the longest n-gram at the right end that a later word could extend
)
HYPOTHESIS = _record(
    score="f8",
    future="f8",  # the future cost: an estimate of the score of the words not yet covered
    heuristic="f8",  # the same, less the distortion of the jumps needed to reach them
    coverage="i8",
    end="i4",  # of the span covered last
    state="i4",  # as in FRAGMENT
    arc="i4",  # the best of the arcs that were recombined into it
    last_word_index="i4",
    known="i4",  # how many words of history the language model can use
    history=("i4", _HISTORY),  # the latest word first
    contexts=("i4", _HISTORY),  # the nodes of the latest word, the latest two...
)
# A hypothesis and a span to cover next. `next:stop` is what is left of its row, once it has one.
EDGE = _record(
    score="f8",
    future="f8",
    heuristic="f8",
    coverage="i8",
    tail="i4",
    span="i4",
    end="i4",
    next="i4",
    stop="i4",
)
# An edge with one option chosen. `score` is that of the best path that ends with it.
ARC = _record(score="f8", tail="i4", head="i4", option="i4", state="i4", edge="i4", fragment="i4")
ENTRY = _record(priority="f8", item="i8")
USED = _record(hypotheses="i8", arcs="i8", rows="i8")


class Settings(NamedTuple):
    language_model_weight: float  # for base 10 logarithms
    distortion_weight: float
    distortion_limit: int
    context_bonus: float  # what step 1 assumes that context will add to an option's score
    pops: int  # steps 2 and 3 allowed for a stack
    beam: int  # hypotheses kept in a stack


class Problem(NamedTuple):
    """The translation options of one source.

    The span numbered `(start * PHRASE_WORDS + length - 1) * 2` has those of `length` words from `start`. The
    next number has the same options followed by END, for when the span is the last to be covered.
    """

    spans: np.ndarray  # int64; span s has the options spans[s]:spans[s + 1]
    options: np.ndarray  # OPTION
    isolated: np.ndarray  # FRAGMENT [options]; arrives with every score but the language model's
    best: np.ndarray  # float64 [spans], -inf; becomes the best isolated score
    future: np.ndarray  # float64 [words + 1, words + 1], -inf; becomes the estimate for words[start:end]


class Chart(NamedTuple):
    hypotheses: np.ndarray  # HYPOTHESIS
    arcs: np.ndarray  # ARC
    stacks: np.ndarray  # int32 [words + 1, beam]; the hypotheses kept
    sizes: np.ndarray  # int64 [words + 1], zero
    rows: np.ndarray  # FRAGMENT; the last one is scratch space
    ranking: np.ndarray  # ENTRY; at the same places as each row, its fragments best first
    row_starts: np.ndarray  # int32 [distinct last words, spans], ABSENT
    edges: np.ndarray  # EDGE
    queue: np.ndarray  # ENTRY
    slots: np.ndarray  # int32, ROOT; a hash table, its size a power of two, for recombination
    used: np.ndarray  # one USED, zero; how much of those three arrays is filled


@uncounted
def search(trie: Trie, problem: Problem, settings: Settings, chart: Chart) -> int:
    """Fill the chart, and return the number of arcs. The last stack holds the one complete hypothesis."""
    _score_in_isolation(trie, problem, settings.language_model_weight)
    _estimate_future(problem)
    words = len(problem.future) - 1
    root, used = chart.hypotheses[ROOT], chart.used[0]
    root.score, root.future = 0.0, problem.future[0, words]
    root.coverage = root.end = root.last_word_index = 0
    root.known, root.history[0], root.contexts[0] = 1, START, START
    chart.stacks[0, 0], chart.sizes[0], used.hypotheses = ROOT, 1, 1
    for covered in range(1, words + 1):
        first, first_arc = used.hypotheses, used.arcs
        edges = _queue_edges(problem, settings, chart, covered)
        _pop_arcs(trie, problem, settings, chart, edges)
        # Scoring mostly waits for memory. In a loop of their own, the reads for several arcs overlap.
        for arc in range(first_arc, used.arcs):
            _score_arc(trie, chart, chart.arcs[arc], settings.language_model_weight)
        for arc in range(first_arc, used.arcs):
            _recombine(chart, arc, first, covered == words)
        _prune_stack(trie, problem, chart, covered, first)
    return used.arcs


@inlined
def _add_context(
    trie: Trie, fragment: Record, word: int, context: int, length: int, weight: float, out: Record
) -> None:
    """Rescore a fragment with one more word of left context, into `out`, which may be the same record.

    The context then has `length` words, and `context` is their node.
    """
    gain = 0.0
    matched = 0
    while matched < fragment.matched:
        shorter = fragment.nodes[matched]
        longer = prepend(trie, word, shorter, length + matched)
        if longer == ABSENT:
            break
        gain += np.float64(trie.log_probs[longer]) - trie.log_probs[shorter]
        out.nodes[matched] = context = longer
        matched += 1
    if matched < fragment.length:
        gain += backoff(trie, context)
    out.state = context if matched == fragment.length and context < len(trie.backoffs) else fragment.state
    out.option, out.length, out.matched = fragment.option, fragment.length, matched
    out.score = fragment.score + weight * gain


@kernel
def _score_in_isolation(trie: Trie, problem: Problem, weight: float) -> None:
    """Build each option from right to left: every word is first context, and then part of the fragment."""
    for span in range(len(problem.best)):
        for index in range(problem.spans[span], problem.spans[span + 1]):
            option, fragment = problem.options[index], problem.isolated[index]
            fragment.option, fragment.length, fragment.matched, fragment.state = index, 0, 0, 0
            for position in range(option.length - 1, -1, -1):
                word = option.words[position]
                _add_context(trie, fragment, word, int64(word), int64(1), weight, fragment)
                for later in range(fragment.matched, 0, -1):
                    fragment.nodes[later] = fragment.nodes[later - 1]
                fragment.nodes[0] = word
                fragment.length += 1
                fragment.matched += 1
                fragment.score += weight * trie.log_probs[word]
            problem.best[span] = max(problem.best[span], fragment.score)


@kernel
def _estimate_future(problem: Problem) -> None:
    """The future cost table: the best sum of isolated scores with which phrases can cover each range."""
    future = problem.future
    for end in range(len(future)):
        future[end, end] = 0.0
        for start in range(end - 1, -1, -1):
            for length in range(1, min(PHRASE_WORDS, end - start) + 1):
                first = problem.best[(start * PHRASE_WORDS + length - 1) * 2]
                future[start, end] = max(future[start, end], first + future[start + length, end])


@kernel
def _next_with(coverage: int, bit: int, position: int, words: int) -> int:
    """The first position from here on that is covered (bit 1) or not (bit 0), or else `words`."""
    if bit == 1 and coverage >> position == 0:
        return words
    while (coverage >> position) & 1 != bit:
        position += 1
    return position


@kernel
def _queue_edges(problem: Problem, settings: Settings, chart: Chart, covered: int) -> int:
    """Step 1, for every way into this stack that keeps to the distortion limit as Moses defines it."""
    words, limit, count = len(problem.future) - 1, settings.distortion_limit, 0
    free, taken = int64(0), int64(1)
    for length in range(1, min(PHRASE_WORDS, covered) + 1):
        for rank in range(chart.sizes[covered - length]):
            tail = chart.stacks[covered - length, rank]
            hypothesis = chart.hypotheses[tail]
            gap = run_start = _next_with(hypothesis.coverage, free, free, words)
            # `run_start:run_end` will be the run of uncovered words around the span.
            # The decoder must be able to jump back to the first gap from the end of any other span.
            for start in range(gap, min(max(gap, gap + limit - length), words - length) + 1):
                if (hypothesis.coverage >> start) & 1:
                    run_start = start + 1
                end, bits = start + length, ((1 << length) - 1) << start
                span = (start * PHRASE_WORDS + length - 1) * 2 + (covered == words)
                jump = abs(start - hypothesis.end)
                if hypothesis.coverage & bits or jump > limit or problem.best[span] == -np.inf:
                    continue
                run_end = _next_with(hypothesis.coverage, taken, end, words)
                edge = chart.edges[count]
                edge.future = hypothesis.future - problem.future[run_start, run_end]
                edge.future += problem.future[run_start, start] + problem.future[end, run_end]
                if edge.future == -np.inf:
                    continue
                edge.coverage, edge.tail, edge.span, edge.end = hypothesis.coverage | bits, tail, span, end
                edge.score, edge.next = hypothesis.score - settings.distortion_weight * jump, ABSENT
                next_gap = _next_with(edge.coverage, free, gap, words)
                jumps_ahead = abs(end - next_gap) + covered - next_gap if covered < words else 0
                edge.heuristic = edge.future - settings.distortion_weight * jumps_ahead
                priority = edge.score + edge.heuristic + problem.best[span] + settings.context_bonus
                _put(chart.queue[count], priority, count)
                count += 1
    return count


@kernel
def _pop_arcs(trie: Trie, problem: Problem, settings: Settings, chart: Chart, queued: int) -> None:
    """Pop the best edge again and again. Its first pop finds its row, and each later one makes an arc."""
    queue, used, top = chart.queue, chart.used[0], int64(0)
    first_arc, pops = used.arcs, 0
    _heapify(queue, queued)
    # Rows may use up the pops, but a stack is never left empty for that.
    while queued and (pops < settings.pops or used.arcs == first_arc):
        edge = chart.edges[queue[top].item]
        if edge.next != ABSENT:
            arc = chart.arcs[used.arcs]
            arc.edge, arc.fragment = queue[top].item, chart.ranking[edge.next].item
            used.arcs += 1
            edge.next += 1
            pops += 1
        else:
            tail = chart.hypotheses[edge.tail]
            options = problem.spans[edge.span + 1] - problem.spans[edge.span]
            if chart.row_starts[tail.last_word_index, edge.span] == ABSENT and pops < settings.pops:
                chart.row_starts[tail.last_word_index, edge.span] = used.rows
                _add_row(trie, problem, chart, edge.span, tail.history[0], settings.language_model_weight)
                pops += 1
            edge.next = chart.row_starts[tail.last_word_index, edge.span]
            edge.stop = edge.next + options if edge.next != ABSENT else ABSENT
        if edge.next < edge.stop:
            priority = edge.score + edge.heuristic + chart.ranking[edge.next].priority
            _sift_down(queue, queued, top, priority, queue[top].item)
        else:
            queued -= 1
            _sift_down(queue, queued, top, queue[queued].priority, queue[queued].item)


@kernel
def _add_row(trie: Trie, problem: Problem, chart: Chart, span: int, word: int, weight: float) -> None:
    """Step 2: score the span's options after `word`, and rank them by insertion."""
    ranking, used = chart.ranking, chart.used[0]
    first = used.rows
    for option in range(problem.spans[span], problem.spans[span + 1]):
        _add_context(
            trie, problem.isolated[option], word, int64(word), int64(1), weight, chart.rows[used.rows]
        )
        used.rows += 1
    for fragment in range(first, used.rows):
        score, place = chart.rows[fragment].score, fragment
        while place > first and ranking[place - 1].priority < score:
            _put(ranking[place], ranking[place - 1].priority, ranking[place - 1].item)
            place -= 1
        _put(ranking[place], score, fragment)


@kernel
def _score_arc(trie: Trie, chart: Chart, arc: Record, weight: float) -> None:
    """Step 3: give the arc's fragment the rest of its hypothesis's history."""
    edge, fragment, scratch = chart.edges[arc.edge], chart.rows[arc.fragment], chart.rows[-1]
    tail = chart.hypotheses[edge.tail]
    for back in range(1, tail.known):
        _add_context(
            trie, fragment, tail.history[back], int64(tail.contexts[back]), back + 1, weight, scratch
        )
        fragment = scratch
    arc.score, arc.tail = edge.score + fragment.score, edge.tail
    arc.option, arc.state = fragment.option, fragment.state


@kernel
def _recombine(chart: Chart, number: int, first: int, is_complete: bool) -> None:
    """Lead an arc into the hypothesis that has its coverage, end and state, adding one if there is none.

    The stack's hypotheses are those from `first` on.
    """
    arc, used = chart.arcs[number], chart.used[0]
    edge = chart.edges[arc.edge]
    end, state = (0, 0) if is_complete else (int64(edge.end), int64(arc.state))
    # Slots that name a hypothesis of an earlier stack count as empty, so the table is never cleared.
    mask = len(chart.slots) - 1
    slot = (((edge.coverage * 1_000_003 + state) * 64 + end) * 0x2545F4914F6CDD1D >> 32) & mask
    while chart.slots[slot] >= first:
        head = chart.hypotheses[chart.slots[slot]]
        if head.state == state and head.coverage == edge.coverage and head.end == end:
            break
        slot = (slot + 1) & mask
    is_new = chart.slots[slot] < first
    if is_new:
        chart.slots[slot] = used.hypotheses
        used.hypotheses += 1
    arc.head = chart.slots[slot]
    head = chart.hypotheses[arc.head]
    if is_new or arc.score > head.score:
        head.coverage, head.end, head.state, head.arc = edge.coverage, end, state, number
        head.score, head.future, head.heuristic = arc.score, edge.future, edge.heuristic


@kernel
def _prune_stack(trie: Trie, problem: Problem, chart: Chart, covered: int, first: int) -> None:
    """Histogram pruning: keep the best of the hypotheses from `first` on."""
    queue, count = chart.queue, chart.used[0].hypotheses - first
    for index in range(count):
        hypothesis = chart.hypotheses[first + index]
        _put(queue[index], hypothesis.score + hypothesis.heuristic, first + index)
    _heapify(queue, count)
    chart.sizes[covered] = min(count, chart.stacks.shape[1])
    for rank in range(chart.sizes[covered]):
        chart.stacks[covered, rank] = queue[0].item
        hypothesis = chart.hypotheses[queue[0].item]
        arc = chart.arcs[hypothesis.arc]
        _set_history(trie, hypothesis, chart.hypotheses[arc.tail], problem.options[arc.option])
        count -= 1
        _sift_down(queue, count, int64(0), queue[count].priority, queue[count].item)


@kernel
def _set_history(trie: Trie, hypothesis: Record, tail: Record, option: Record) -> None:
    """Record the hypothesis's last words, as far back as they form a context that the model knows."""
    hypothesis.last_word_index = option.last_word_index
    node, known = int64(ABSENT), 0
    for back in range(min(option.length + tail.known, _HISTORY)):
        within = back < option.length
        word = option.words[option.length - 1 - back] if within else tail.history[back - option.length]
        node = prepend(trie, word, int32(node), back) if back else word
        if back and not 0 <= node < len(trie.backoffs):
            break
        hypothesis.history[back], hypothesis.contexts[back] = word, node
        known += 1
    hypothesis.known = known


@kernel
def _heapify(queue: np.ndarray, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(queue, size, place, queue[place].priority, queue[place].item)


@kernel
def _sift_down(queue: np.ndarray, size: int, place: int, priority: float, item: int) -> None:
    """Put an item into a max-heap, in the place of the one at `place`."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += queue[child + 1].priority > queue[child].priority
        if queue[child].priority <= priority:
            break
        _put(queue[place], queue[child].priority, queue[child].item)
        place = child
    _put(queue[place], priority, item)


@kernel
def _put(entry: Record, priority: float, item: int) -> None:
    """Fill an entry field by field, since Numba copies a whole record byte by byte."""
    entry.priority, entry.item = priority, item
