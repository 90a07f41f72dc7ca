-- Each load process is one writer, and numbers its commits from 1.
CREATE TABLE commit_ledger (writer int, id bigint, PRIMARY KEY (writer, id));
