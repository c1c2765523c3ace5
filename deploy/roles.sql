-- Run once as a superuser, then give each role a password with psql's \password.
CREATE ROLE workbench_owner LOGIN;
CREATE ROLE workbench LOGIN;
CREATE DATABASE workbench OWNER workbench_owner ENCODING 'UTF8' TEMPLATE template0;
-- Compiling a page's query takes longer than running it.
ALTER DATABASE workbench SET jit = off;
REVOKE ALL ON DATABASE workbench FROM PUBLIC;
GRANT CONNECT ON DATABASE workbench TO workbench;

\connect workbench
-- The running processes own nothing, so they cannot drop a table or disable its guards.
ALTER DEFAULT PRIVILEGES FOR ROLE workbench_owner
    GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO workbench;
ALTER DEFAULT PRIVILEGES FOR ROLE workbench_owner
    GRANT USAGE, SELECT ON SEQUENCES TO workbench;
