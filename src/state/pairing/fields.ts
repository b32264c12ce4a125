/** In a pairing record, this starts the name of each field that holds a ban. The rest of the name says where it holds. */
export const BAN_FIELD = "ban:";
