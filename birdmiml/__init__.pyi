from .errors import UserError as UserError
from .workflow.annotate import annotate as annotate
from .workflow.check import check as check
from .workflow.evaluate import evaluate as evaluate
from .workflow.explain import explain as explain
from .workflow.export import export as export
from .workflow.search import search as search
from .workflow.train import train as train
