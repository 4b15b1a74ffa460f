from network_checks import one_thread as one_thread
