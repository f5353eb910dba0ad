import { RegionTable } from "../../../src/transfer/regions.js";
import type { Adapter } from "../adapter.js";

// A rank has one device, and so one table.
export const adapter: Adapter = ({ regions }) => {
  const tableOf = (device: number) =>
    new RegionTable(
      regions
        .filter(([on]: number[]) => on === device)
        .map(([, address, length]: number[]) => ({ address, length })),
    );
  return (_, { descs }) =>
    descs.every(([device, address, length]: number[]) => tableOf(device).find(address, length));
};
