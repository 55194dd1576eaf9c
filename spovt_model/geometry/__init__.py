"""Neighbours, sampling, frames and meshes."""
