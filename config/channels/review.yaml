# Each new row of the warehouse becomes a file, and is then marked.
# It needs the table that warehouse.yaml makes with its first message.
enabled: false
source:
  database:
    name: warehouse
    sql: select id, mrn, code, value from result where reviewed = 0 order by id
    mark: update result set reviewed = 1 where id = :id
steps:
  - filter: not empty($.value)
destinations:
  folder:
    file:
      path: out/review/${$.id}.json
