"""The public verbs, and the types that they take and give."""

from lucrum.machine import spare_address_space

spare_address_space()
