"""The JSON API. Its routes, arguments and keys are named as the command line's are."""

from fastapi import APIRouter

router = APIRouter()
