"""The solid-leaf BSP over objects' boxes."""
