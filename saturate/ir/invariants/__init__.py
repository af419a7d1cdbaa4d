"""What each dialect requires of its ops. An op is checked before the ops in its regions."""

from saturate.ir.invariants import device, executor, standard, tensorflow

CHECKS = standard.CHECKS | executor.CHECKS | device.CHECKS | tensorflow.CHECKS
