"""Single sign-on with OpenID Connect. The provider says who someone is, and nothing more."""
