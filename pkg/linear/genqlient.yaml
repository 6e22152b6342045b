schema: schema.graphql
operations: [operations.graphql]
generated: generated.go
package: linear
bindings:
  DateTime: {type: time.Time}
  TimelessDate: {type: string}
  DateTimeOrDuration: {type: time.Time}
  JSONObject: {type: encoding/json.RawMessage}
