"""The pages, one file each."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
