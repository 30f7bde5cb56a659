"""What `tom-tasks COMMAND --help` says after the flags: the formats, limits and rules that the manual leaves out."""

PROMPTS = """\
Each line of the default format is a JSON object, and none holds an answer.

  question_id    The request's id. ToMBench asks a question in several orders, so its ids
                 end in @1, @2 and so on. Under a probe, an id ends as in ~reordered.
  prompt, until  The text and the stop strings, for a model with no chat template.
  messages       The same request for a chat model, which needs no stop strings.
  max_gen_toks, temperature, do_sample
                 The budget and the decoding. Any other --gen_kwargs stand beside them.
                 The budget is a chat model's, so give a base model a smaller one.
  fingerprint    A hash of the messages and the generation settings.
  format         The version of this format, which is 1.

OpenAI, Azure, Together and `vllm run-batch` share the format openai-batch. Its budget is
max_completion_tokens; for the older name, pass --gen_kwargs max_tokens=N. Give the lines of
anthropic-batch to that API as the list `requests`. Above 50,000 requests or 200 MB, the
output is split into numbered files. An argument named like a credential is never written.
"""

SCORE = """\
A file may have up to 1 GB, with its rows in any order. It holds the results of a batch of
OpenAI's (chat or Responses) or Anthropic's, or JSON Lines, JSON, CSV or TSV with these fields:

  question_id    The id from `tom-tasks prompts`.
  reply          Text, or a chat API's list of parts. "" is an empty reply, which is wrong,
                 and null is a failed request. In a table, an empty cell is a failed request
                 unless finish_reason says stop. So is the text of an error, such as ERROR,
                 in any row with no finish_reason. A tool call's arguments count as a reply.
  finish_reason  Optional. stop: the model ended it. length, max_tokens: it was cut off.
                 abort, error: it failed. content_filter: it will never be answered.
  fingerprint    Optional. Copy it from the prompt, and replies to other prompts are noticed.
  usage          Optional. OpenAI's or Anthropic's token counts, for `report --cost`. A table
                 may have the columns prompt_tokens and completion_tokens instead.
  calls          Optional. The number of calls that a method made for this reply.

Missing, failed, unknown or conflicting replies are an error, and nothing is then written.
Replies beyond --limit or tom_questions are left out with a warning.
"""

RUN = """\
It runs in one process, and a method is zero-shot. Without --method, it runs any of our tasks
as lm_eval would.

--vote takes at most 100 samples, at temperature 0.7 unless --gen_kwargs gives one. A reply
with no answer abstains, a tie goes to the earliest, and free text agrees only if it is equal.

--seeds differ only if something is sampled. Each sample gets a seed that is derived from the
run's seed, the prompt and the sample's number. Anthropic's API takes none.

A method's text calls have a budget of 512 tokens (256 for cot) unless a flag sets it. Under a
chat template they get that of the task. Equal greedy calls are made once. On ToMBench, a
method runs once for each order of the options. With --log_samples, each question has `usage`,
and `calls` with each call's prompt, reply, state, order and sample.

cot (Kim et al. 2023) asks "Let's think step by step.", and then "Therefore, the answer is:".
It drops a prompt's words that forbid explanation, and sends a system message only in its second
call. It does not fit tombench_zh.

simtom (Wilf et al. 2023) asks what the person knows, and then asks the question on that alone.
On ToMi and BigToM it has its authors' prompts for GPT models (shawnsihyunlee/simulatedtom at
15cfd30). A question that takes nobody's view gets one call, and it does not fit ToMBench.
We have not run either paper's code beside ours.
"""

REPORT = """\
Runs may be gzipped. Their replies are read again by today's rules, so a row may differ from
its results file. Runs that differ only in their seed are averaged in the summary. Any other
difference, such as the data or a server's address, gives a row of its own. Of a repeated run,
the latest counts.

--against is a paired test over stories, with Holm's correction for the whole table. A score is
not tested on under ten stories, or if the two rows were asked different questions.

--cost averages over a row's seeds, and then over its tasks. Where no server or tokenizer
counted, it takes four bytes for a token, marks that with ≈, and misses hidden reasoning.

--curve takes runs for checkpoints of one model if they differ only in their revision, or in
a folder's name such as checkpoint-500. Names without a step stand in the order of their runs.

LaTeX is set in 8 pt, with labels such as tab:tom-summary and tab:tom-opentom-scores. Widths
are estimated, so lower --width if a table overflows. The best model of a column is bold, unless
it is under the floor. A damaged run never beats a sound one.

CSV and JSON hold unrounded fractions, and name a row as in `org/model + cot`. A row's `kind` is
model, baseline or published, and its `flags` are its notes. A cell has value, stderr, interval
(low and high in CSV), mark, floor, seeds, seed_sd, against, difference and p_holm. In JSON it
also has is_damaged, is_best, shortcut and shortcut_name.
"""

COMPARE = """\
The differences are paired on the questions that both sides hold. With several seeds, a side is
their mean. The interval is Student's t times the spread of a bootstrap over stories, and the
p-value comes from swapping whole stories. Both use 10,000 seeded resamples, and neither is
corrected for the number of metrics. Runs that differ in their data or embedder are refused.

Under --flips, a side is right if most of its seeds are, and a tie is no flip. Its JSON has
`format`, which is 1, and a list of `tasks`. Like the page, it holds the benchmarks' stories.

  task     task, reading, the sides a and b, unshared, no_verdict, total, by_kind, flips
  side     model, task, seeds, signatures, flags
  counts   fixed, broke, both_right, both_wrong, tied
  flip     question_id, change, kind, labels, the wordings asked and asked_of_b (null unless
           it differs), and a and b, with an attempt for each seed
  wording  story, question, options (for likelihood tasks only), answer
  attempt  seed, right, state, read (empty if nothing was read, null for free text),
           replies, calls, correction
  reply    text, cut_off, and ToMBench's order, listing and answer
  call     prompt, reply, state, sample, order
"""

AUDIT = """\
It counts single questions, whatever the headline is, and leaves out those with faulty labels.
Tests are paired and clustered by story, need ten stories, and are corrected together by Holm's
method. A plain run and a probed one must agree in every other setting.

The shortcut is the baseline that gets most of the run's questions right. It fails more on hard
kinds of question, and so does an honest model, so only questions of one kind and order are
compared, with Mantel and Haenszel's weights.

no_story is a problem if the story surely adds under 5 points. Options give hints by themselves,
so --details also shows a logistic regression that has learnt from the options alone.

renamed leaves out a story in which a mention might be missed, which is most of ToMBench's.
It does not fit the Chinese tasks. reordered fits only prompts that list their options.
"""

TUNE = """\
It follows DSPy's BootstrapFewShotWithRandomSearch, but splits by story: a fifth for training,
a fifth for validation, and the rest for a test. The teacher's right replies become examples.
For each kind of question it keeps the set with the best macro-F1, or none, and then prints the
gain over plain chain of thought on the test stories. Plastic Labs' scores of 2024 are not
comparable, since they split by question and used DSPy's prompts.

Use the file with: lm_eval --tasks opentom_cot --metadata '{"tom_demos": "demos.json"}'
That run leaves out the stories that tuning saw. The file holds format, task, data_sha256,
seen_stories, tuning, and examples, each with a question_id and a reply.
"""

EXPLORE = """\
In a story of the type tomi, people move an object into containers. object-state has them change
it, room-changes carry it, info-exchange tell a location, and fantom tell a topic. +asymmetric
adds a secret witness or a distracted person. --balanced never repeats the tasks' stories.

Each searched story comes from a trial, in which the search competes with trying random stories.
The kept story is the hardest of many, so even a guessing model scores low on it. Judge a search
by its gain on the renamed stories, whose interval is rough under ten trials. To resume, repeat
the command. A model is known by its name and settings, so use a new folder if its weights change.

The folder works as tom_data. Each of its files is at format_version 1.

  exploretom/ExploreToM-data-sample.csv  The stories, in the release's columns.
  best_of_random/, unselected/           Each trial's hardest random story, and its first.
  train.jsonl, validation.jsonl          A line for each question, with messages and story_id.
  run.json                               The arguments that decide the result.
  responses.jsonl                        The saved replies, by a hash of the prompt.
  summary.json                           story_accuracy, search_minus, both again under renamed,
                                         the questions spent, and timings.
"""

INFILL = """\
The writer retells one action at a time. Each passage must name that step's people, object and
place and no others, and add at most 20 words. The judge must then answer yes/no questions on it
as the labels require. A passage that fails is written again, and a story is kept or dropped
whole. To resume, repeat the command.

The folder works as tom_data. The kept stories are no random sample, so compare the task
exploretom_infilled with exploretom on that same folder, and quote acc_interesting.

  exploretom/ExploreToM-data-sample.csv  The kept stories, with infilled_story and infilled_by.
  summary.json                           kept, dropped, drafts and steps_copied.
  run.json, responses.jsonl              The arguments, and the saved replies.
"""

DATA = """\
A folder of your own has a subfolder for each benchmark, with the files that this command lists.
FANToM's and ToMi's may stay in their archives. A file may have been saved again, with a BOM,
CRLF, UTF-16, semicolons or title lines. One of over 256 MB is refused, as is an archive of over
1,000 files. An upgrade may add benchmarks, so fetch again after one.
"""

DETAILS = {
    "prompts": PROMPTS,
    "score": SCORE,
    "run": RUN,
    "report": REPORT,
    "compare": COMPARE,
    "audit": AUDIT,
    "tune": TUNE,
    "explore": EXPLORE,
    "infill": INFILL,
    "data": DATA,
}
