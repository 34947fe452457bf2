"""Plots, and pages that hold them."""

from patrec.report import plots
from patrec.report.clusters import cluster_report
from patrec.report.data import data_report
from patrec.report.evaluation import evaluation_report
from patrec.report.images import image_report
from patrec.report.notebook import notebook_summary
from patrec.report.page import Page
from patrec.report.recalibration import picking_report, recalibration_report
from patrec.report.selection import selection_report
from patrec.report.training import model_report, training_report

__all__ = [
    "Page",
    "cluster_report",
    "data_report",
    "evaluation_report",
    "image_report",
    "model_report",
    "notebook_summary",
    "picking_report",
    "plots",
    "recalibration_report",
    "selection_report",
    "training_report",
]
