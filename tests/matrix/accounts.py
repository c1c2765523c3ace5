from tests.matrix import public

public("language")
