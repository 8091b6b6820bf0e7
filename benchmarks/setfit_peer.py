"""Trains SetFit for baselines.py, in an environment that has it: a job in, predictions out."""

import json
import sys
import tempfile

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

# SetFit's paper draws 20 of each kind of pair per mark. That takes too long on two cores.
PAIRS_PER_MARK = 5

job = json.load(sys.stdin)
texts = [job["texts"][int(index)] for index in job["marks"]]
model = SetFitModel.from_pretrained(job["model"])
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder, num_iterations=PAIRS_PER_MARK, save_strategy="no", report_to="none", seed=0
    )
    marked = Dataset.from_dict({"text": texts, "label": list(job["marks"].values())})
    Trainer(model, arguments, marked).train()
print("\n" + json.dumps([int(level) for level in model.predict(job["texts"])]))
