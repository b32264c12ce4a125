import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { messageOf } from "../../base/errors.js";

/** With no `value`, only the schema itself is checked. */
export interface SchemaCheck {
  schema: object;
  value?: unknown;
}

/** Says what is wrong with the schema, or else with the value. Empty if nothing is. */
export function faultIn({ schema, value }: SchemaCheck): string {
  try {
    const validate = new AjvJsonSchemaValidator().getValidator(schema);
    return value === undefined ? "" : (validate(value).errorMessage ?? "");
  } catch (error) {
    return messageOf(error);
  }
}
